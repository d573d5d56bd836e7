# Quick cases whose peaks are well above the memory floor, for `gate_trials.py --memory`.
name: memory
data:
  generate: "mlbench.data.generated:random_rows"
  params: {rows: 25000, columns: 50}
libraries: [mlbench]
timeout: 60
trace: false
experiments:
  - name: Memory
    algorithms:
      - {name: forest.random, params: {n_estimators: 2, max_depth: 2}}
      - {name: kmeans.elkan, params: {n_clusters: 32, max_iter: 1}}
