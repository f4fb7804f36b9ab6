_target_: genefill.datasets.published.Microarrays
study: eisen
series: cdc15
