_target_: genefill.datasets.published.InteractionMap
study: jurkat_map
