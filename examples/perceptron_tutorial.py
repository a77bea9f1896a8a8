"""Rosenblatt's perceptron on two kinds of iris: the rows, the loss, the mistakes, the boundary."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris

import kohonet
from kohonet.views import plot_decision_regions, plot_mistakes

iris = load_iris(as_frame=True)
X = iris.data.loc[:99, ["sepal length (cm)", "petal length (cm)"]]
target = iris.target[:100].to_numpy()  # setosa is 0, versicolor 1
species = iris.target_names[target]
figure, ((rows_ax, loss_ax), (mistakes_ax, boundary_ax)) = plt.subplots(
    2, 2, figsize=(11, 8), layout="constrained"
)

# 1. A straight line can part the two species, so the rule is sure to come to rest.
for name, flowers in X.groupby(species):
    rows_ax.scatter(*flowers.to_numpy().T, label=name)
rows_ax.set(xlabel=X.columns[0], ylabel=X.columns[1], title="The rows")
rows_ax.legend()

# 2. The output is 1 where theta . x + theta_0 >= 0, and the loss is mean((output - target)^2) / 2.
# Each row moves the weights against its own slope: theta += rate * (target - output) * x.
settings = {"variant": "classic", "learning_rate": 0.01, "shuffle": False, "scale": None}
learner, losses = kohonet.Perceptron(**settings), []
for _ in range(10):
    output = learner.partial_fit(X, target).predict(X)  # one epoch a call
    losses.append(np.mean((output - target) ** 2) / 2)
loss_ax.plot(range(1, 11), losses, marker="o")
loss_ax.set(xlabel="Epoch", ylabel="Loss", title="The loss after each epoch")

# 3. `fit` makes the same steps, and stops after the first epoch with no mistake.
model = kohonet.Perceptron(max_epochs=10, **settings).fit(X, species)
print("Mistakes in each epoch:", *model.mistakes_)
plot_mistakes(model, mistakes_ax).set_title("Mistakes on the way")

# 4. The boundary is the line on which the sum is 0.
(sepal, petal), threshold = model.coef_[0], -model.intercept_[0]
print(
    f"Versicolor where {sepal:.3f} * sepal length + {petal:.3f} * petal length >= {threshold:.3f}"
)
plot_decision_regions(model, X, species, boundary_ax).set_title("The boundary")

figure.savefig("perceptron_tutorial.png")
print("Wrote perceptron_tutorial.png")
