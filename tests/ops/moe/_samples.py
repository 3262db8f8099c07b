import torch

from harness import I32, T, data


def choices(tokens, each, experts):
    return T(tokens, each, dtype=I32, values=(0, experts))


def shuffled(count):
    return T(count, dtype=I32, values=lambda shape: torch.randperm(shape[0]))


def ints(values):
    return data(values, I32)


def rows_or_zeros(rows, places):
    """Places outside the rows give zeros."""
    padded = torch.cat((rows, rows.new_zeros(1, rows.shape[1])))
    return padded[torch.where((places >= 0) & (places < len(rows)), places, len(rows))]
