_target_: genefill.missingness.Censored
fraction: 0.2
side: low
softness: 0.1
random_share: 0.0
