# The table of Edward Raff's "JSAT vs Weka on MNIST", with its hyperparameters.
name: mnist
data:
  name: mnist               # downloaded once; pixels are divided by 255
  dtype: float32
  copies: allow             # the rows as published
libraries: [mlbench, sklearn]
baseline: sklearn
published: published/raff-mnist.yaml
repeats: 3
timeout: 600
experiments:
  - name: SVM with an RBF kernel
    params: {C: 8, gamma: 0.015625}
    algorithms:
      - {name: svm.smo, params: {cache: full}}
      - {name: svm.smo, params: {cache: none}}
      # alpha is 1 / (2 × 60,000 rows × C)
      - {name: svm.sgd, params: {alpha: 1.0416667e-6, budget: 1000, max_iter: 5}, against: svm.smo full}
      # The original's random features stood for half the gamma that it was given: 1/128.
      - {name: svm.rks, params: {gamma: 0.0078125, n_components: 1000}}
  - name: Trees
    algorithms:
      - {name: tree.c45, params: {prune: false, min_samples_leaf: 2}}
      - {name: forest.random, params: {n_estimators: 50, max_features: 28}}
  - name: Nearest neighbour
    params: {n_neighbors: 1}
    algorithms: [knn.brute, knn.ball_tree, knn.cover_tree, knn.vp_tree, knn.ball_cover]
  - name: Logistic regression
    params: {alpha: 1e-4}
    algorithms:
      - {name: logistic.lbfgs, params: {max_iter: 500}}
      - {name: logistic.sgd, params: {max_iter: 10}}
      - {name: logistic.dcd, params: {C: 1}}
  - name: k-means
    params: {n_clusters: 10}
    algorithms: [kmeans.lloyd, kmeans.hamerly, kmeans.elkan]
