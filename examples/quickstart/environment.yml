name: quickstart
channels: [conda-forge]
dependencies: [python=3.12, pandas, pyarrow]
