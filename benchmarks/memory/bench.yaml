# A user's project for `gate_trials.py --memory`: quick cases, with peaks well above the floor.
data:
  generate: "mlbench.data.generated:random_rows"
  params: {rows: 25000, columns: 50}
experiments:
  - algorithms: ["models:Forest", "models:Prototypes"]
