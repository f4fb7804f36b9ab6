# Eisen's time series of the yeast cell cycle after cdc15 arrest: 605 complete genes in 15 arrays.
_target_: genefill.datasets.published.Microarrays
study: eisen
series: cdc15
