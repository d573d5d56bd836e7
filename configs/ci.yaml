# What `make check` times against the merge base, and holds against results/baseline.json.
# One thread, so that work counts do not depend on the machine.
name: ci
data:
  train: ../datasets/digits-train.arff
  test: ../datasets/digits-test.arff
libraries: [mlbench]
threads: 1
repeats: 1
timeout: 60
trace: false
experiments:
  - name: SVM
    scale: minmax
    params: {C: 8, gamma: 0.015625}
    algorithms: [svm.smo]
  - name: Trees
    algorithms:
      - tree.c45
      - {name: forest.random, params: {n_estimators: 20}}
      - {name: boost.histogram, params: {max_iter: 10}}
  - name: Nearest neighbour
    params: {n_neighbors: 1}
    algorithms: [knn.brute, knn.kd_tree, knn.ball_tree]
  - name: Linear
    scale: minmax
    algorithms:
      - {name: logistic.lbfgs, params: {alpha: 1e-3, max_iter: 30}}
      - {name: logistic.newton, params: {alpha: 1e-3, max_iter: 30}}
      - {name: svm.newton, params: {C: 0.1}}
      - {name: svm.linear, params: {C: 0.1}}
      - {name: linear.passive_aggressive, params: {max_iter: 20}}
  - name: k-means
    params: {n_clusters: 10}
    algorithms: [kmeans.lloyd, kmeans.hamerly, kmeans.elkan]
  - name: Regression
    task: regress
    data: {train: ../datasets/diabetes.csv, folds: 5}
    scale: standard
    algorithms:
      - linear.ridge
      - {name: linear.elastic_net, params: {alpha: 0.01}}
      - tree.cart
      - {name: forest.random, params: {n_estimators: 10}}
      - {name: forest.extra, params: {n_estimators: 10}}
      - boost.histogram
      - svm.smo
