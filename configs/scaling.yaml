# How time and memory grow with ten times the rows. Add --details for the memory.
name: scaling
data: {name: mnist, dtype: float32, copies: allow}
rows: [6000, 60000]
libraries: [mlbench]
baseline: none
repeats: 1
trace: false
experiments:
  - name: Classifiers
    algorithms:
      - {name: svm.smo, params: {C: 8, gamma: 0.015625}}
      - {name: svm.rks, params: {C: 8, gamma: 0.0078125}}
      - knn.filtered
      - {name: tree.c45, params: {prune: false}}
      - {name: forest.random, params: {n_estimators: 50}}
      - logistic.lbfgs
      - logistic.sgd
      - logistic.dcd
  - name: k-means
    algorithms: [{name: kmeans.elkan, params: {n_clusters: 10}}]
