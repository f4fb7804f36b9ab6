_target_: genefill.datasets.published.InteractionMap
study: esp
