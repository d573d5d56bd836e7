# Regression on a small real table: how far diabetes had progressed after a year, in 442 patients.
name: diabetes
task: regress
data:
  train: ../datasets/diabetes.csv
  folds: 5
libraries: [mlbench, sklearn]
experiments:
  - name: Linear
    scale: standard
    algorithms:
      - {name: linear.ridge, params: {alpha: 0.01}}
      - {name: linear.elastic_net, grid: {alpha: [0.3, 0.1, 0.03, 0.01]}, warm_start: true}
  - name: Trees
    params: {min_samples_leaf: 10}
    algorithms: [tree.cart, forest.random, forest.extra]
  - name: Neighbours and kernels
    scale: standard
    params: {gamma: 0.02}
    algorithms:
      - {name: knn.kd_tree, params: {n_neighbors: 20}}
      - svm.smo
      - {name: svm.rks, params: {n_components: 300}}
  - name: Ensembles
    scale: standard
    params:
      estimators:
        - {name: linear.ridge, params: {alpha: 0.01}}
        - {name: forest.extra, params: {n_estimators: 30, min_samples_leaf: 10}}
    algorithms: [stack.average, stack.batch]
