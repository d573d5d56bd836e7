# The rows of mnist.yaml on 8 × 8 digits, which need no download and take seconds.
name: digits
data:
  train: ../datasets/digits-train.arff
  test: ../datasets/digits-test.arff
libraries: [mlbench, sklearn]
baseline: sklearn
repeats: 3
timeout: 600
experiments:
  - name: SVM with an RBF kernel
    scale: minmax
    params: {C: 8, gamma: 0.015625}
    algorithms:
      - {name: svm.smo, params: {cache: full}}
      - {name: svm.smo, params: {cache: none}}
      # alpha is 1 / (2 × 1,347 rows × C)
      - {name: svm.sgd, params: {alpha: 4.640e-5, budget: 1000, max_iter: 5}, against: svm.smo full}
      - {name: svm.rks, params: {gamma: 0.0078125, n_components: 1000}}
  - name: Trees
    scale: minmax
    algorithms:
      - {name: tree.c45, params: {prune: false, min_samples_leaf: 2}}
      - {name: forest.random, params: {n_estimators: 50, max_features: sqrt}}  # 28 on MNIST
  - name: Nearest neighbour
    scale: minmax
    params: {n_neighbors: 1}
    algorithms: [knn.brute, knn.ball_tree, knn.cover_tree, knn.vp_tree, knn.ball_cover]
  - name: Logistic regression
    scale: minmax
    params: {alpha: 1e-4}
    algorithms:
      - {name: logistic.lbfgs, params: {max_iter: 500}}
      - {name: logistic.sgd, params: {max_iter: 10}}
      - {name: logistic.dcd, params: {C: 1}}
  - name: k-means
    scale: minmax
    params: {n_clusters: 10}
    algorithms: [kmeans.lloyd, kmeans.hamerly, kmeans.elkan]
