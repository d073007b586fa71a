from torch import cat, nn


class Net(nn.Module):
    """A GRU reads the examples, and a small MLP turns its state and the query into weights."""

    def __init__(self, d, hidden):
        super().__init__()
        self.memory = nn.GRU(2 * d + 1, hidden, batch_first=True)
        self.head = nn.Sequential(nn.Linear(hidden + d, hidden), nn.GELU(), nn.Linear(hidden, d))

    def forward(self, x, y):  # (prompts, n, d) and (prompts, n)
        examples = cat([x, y[..., None], x * y[..., None]], dim=2)
        earlier = nn.functional.pad(examples, (0, 0, 1, -1))  # so that entry k cannot see y[:, k]
        state, _ = self.memory(earlier)
        return (self.head(cat([state, x], dim=2)) * x).sum(dim=2)
