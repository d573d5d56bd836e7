"""Each way to name a pipeline by an import path."""

from sklearn.cluster import KMeans
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection


class Scaled(Pipeline):
    def __init__(self, C=1.0):
        self.C = C
        steps = [("scale", StandardScaler()), ("model", LogisticRegression(C=C))]
        super().__init__(steps, transform_input=None)  # or weights make it copy itself, and fail


def make(C=1.0):
    return Pipeline([("scale", StandardScaler()), ("model", LogisticRegression(C=C))])


def on_clusters(n_clusters):
    return make_pipeline(KMeans(n_clusters), LogisticRegression())


def forgets_to_return():
    make()


def breaks():
    raise ValueError("no good")


ready = make()
clusters = make_pipeline(StandardScaler(), KMeans(2))
regressor = make_pipeline(StandardScaler(), Ridge())
forest = Pipeline(
    [
        ("fixed", GaussianRandomProjection(2, random_state=99)),
        ("free", GaussianRandomProjection(2)),
        ("model", RandomForestClassifier(3, n_jobs=-1, warm_start=True)),
    ]
)
bagged = BaggingClassifier(RandomForestClassifier(3))
