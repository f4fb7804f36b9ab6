_target_: genefill.datasets.published.Microarrays
study: eisen
