"""Linear models, and the dual coordinate descent that the linear SVM also uses."""
