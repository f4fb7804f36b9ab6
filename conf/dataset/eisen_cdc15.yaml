_target_: genefill.data.published.Microarrays
study: eisen
series: cdc15
