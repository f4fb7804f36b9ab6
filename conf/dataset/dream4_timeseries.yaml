_target_: genefill.datasets.published.Dream4
network: 1
design: timeseries
