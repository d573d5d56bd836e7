# Cross-validation with every fold started from a fit on all the rows, beside the usual cold start.
# Both stop at the tolerance where a warm start cannot leak. The fit on all rows counts in the time.
# For a quick look: mlbench run warm-cv --data datasets/digits-train.arff
name: warm-cv
data:
  name: mnist
  dtype: float32
  copies: allow
  folds: 10
libraries: [mlbench]
experiments:
  - name: Logistic regression by L-BFGS
    scale: minmax
    params: {alpha: 1e-4}
    algorithms: [logistic.lbfgs, {name: logistic.lbfgs, warm_start: true}]
  - name: Logistic regression by dual descent
    scale: minmax
    params: {C: 1}
    algorithms: [logistic.dcd, {name: logistic.dcd, warm_start: true}]
  - name: Linear SVM
    scale: minmax
    params: {C: 0.1}
    algorithms: [svm.linear, {name: svm.linear, warm_start: true}]
  - name: SVM with an RBF kernel
    scale: minmax
    params: {C: 8, gamma: 0.015625}
    algorithms: [svm.smo, {name: svm.smo, warm_start: true}]
