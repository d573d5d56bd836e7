"""Decision trees and their ensembles. Each learner imports from `shared`, never from another."""
