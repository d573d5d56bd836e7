# Each family's best variants against the fastest peer. For other data, add
# `--data FILE [--test FILE]`, or `--data mnist_rotated` for dense, real-valued rows.
name: speed
data:
  name: mnist
  dtype: float32
  copies: allow
libraries: [mlbench, sklearn, onedal, faiss]
baseline: fastest
threads: 2
repeats: 3
timeout: 600
experiments:
  - name: Exact SVM
    algorithms: [{name: svm.smo, params: {C: 8, gamma: 0.015625, cache: rows}}]
  - name: Random features
    algorithms: [{name: svm.rks, params: {C: 8, gamma: 0.0078125, n_components: 1000}}]
  - name: Nearest neighbour
    algorithms: [knn.brute, knn.filtered]
  - name: k-means, k=10
    params: {n_clusters: 10}
    algorithms: [kmeans.lloyd, kmeans.hamerly, kmeans.elkan]
  - name: k-means, k=100
    params: {n_clusters: 100}
    algorithms: [kmeans.lloyd, kmeans.hamerly, kmeans.elkan]
  - name: Trees
    algorithms:
      - {name: tree.c45, params: {prune: false}}
      - {name: forest.random, params: {n_estimators: 50}}
  - name: Logistic regression
    params: {alpha: 1e-4}
    algorithms:
      - logistic.lbfgs
      - {name: logistic.sgd, params: {max_iter: 10}}
      - {name: logistic.dcd, params: {C: 1}}
