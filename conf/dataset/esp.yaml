_target_: genefill.data.published.InteractionMap
study: esp
