_target_: genefill.data.published.Dream4
network: 1
design: multifactorial
