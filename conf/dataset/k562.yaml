_target_: genefill.datasets.published.InteractionMap
study: k562
