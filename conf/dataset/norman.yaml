_target_: genefill.datasets.published.InteractionMap
study: norman
