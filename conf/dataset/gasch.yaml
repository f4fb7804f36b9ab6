_target_: genefill.data.published.Microarrays
study: gasch
