# Eisen's time series of the yeast cell cycle after alpha factor: 605 complete genes in 18 arrays.
_target_: genefill.datasets.published.Microarrays
study: eisen
series: alpha
