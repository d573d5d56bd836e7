# Gradient boosting in five libraries, on equal settings and then on each one's own defaults.
# For your own table, add `--data FILE`, and `--task regress` if its target is a quantity.
name: boosting
data:
  train: ../datasets/digits-train.arff
  test: ../datasets/digits-test.arff
libraries: [mlbench, lightgbm, xgboost, catboost, sklearn]
repeats: 3
timeout: 600
trace: false
experiments:
  - name: Equal settings
    algorithms:
      - name: boost.histogram
        params:
          max_iter: 300
          max_leaf_nodes: 31
          learning_rate: 0.1
          max_bins: 255
          early_stopping: false
  - name: Own defaults
    algorithms: [boost.histogram]
