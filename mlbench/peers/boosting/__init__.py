"""The gradient boosting of LightGBM, XGBoost, CatBoost and scikit-learn."""
