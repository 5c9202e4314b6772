"""Fitting all calibrations at once, as a multinomial logistic regression over each stretch's gestures and "none"."""

from collections import defaultdict

import numpy as np
import torch

from gestured.pipelines.matching.calibration import Calibration, ViewWeight
from gestured.pipelines.matching.parameters import FUSION

STEPS, LEARNING_RATE = 400, 0.04
LEAST_WEIGHT = 0.04  # of a distance: views that err in different ways are a safeguard on people we have not seen
DECAY = 0.02  # pulls the weights of the other terms to 0, and those of the distances together
HOPELESS = 0.03  # added to each probability, so that a mislabelled or badly tracked clip pulls at nothing
FIRST_SLOPE = 8.0  # of the log odds, by the logarithm of a score


class Regression(torch.nn.Module):
    """One modality's logarithm of a score. Its terms are centred, so that the offset is fitted apart from the rest."""

    def __init__(self, others, rows):
        super().__init__()
        self.distances = sorted({name for terms in rows for name in terms if "." in name or name == "embedding"})
        self.names = [*self.distances, *others]
        values = torch.tensor([[terms.get(name, 0.0) for name in self.names] for terms in rows])
        self.means, self.spreads = values.mean(dim=0), values.std(dim=0).clamp(min=0.1)
        self.centred = values - self.means
        self.offset, self.slope = (torch.nn.Parameter(torch.tensor(each)) for each in (0.3, np.log(FIRST_SLOPE)))
        self.free = torch.nn.Parameter(torch.zeros(len(self.names)))

    def weights(self):
        count = len(self.distances)
        shares = LEAST_WEIGHT + (1 - count * LEAST_WEIGHT) * (2 * self.free[:count]).softmax(dim=0)
        return torch.cat([shares, 0.1 * self.free[count:] / self.spreads[count:]])

    def forward(self):
        return self.offset + self.centred @ self.weights()

    def calibration(self, log_odds):
        """log_odds: of a match at the threshold."""
        weights, views = self.weights(), {}
        offset = self.offset - self.means @ weights + log_odds / self.slope.exp()
        usual = self.means + self.centred[self().abs().argsort()[: max(len(self.centred) // 20, 1)]].mean(dim=0)
        others = {name: round(weight, 3) for name, weight in zip(self.names, weights.tolist(), strict=True)}
        for name, term in zip(self.names, usual.tolist(), strict=True):
            if "." in name:
                views[name] = ViewWeight(others.pop(name), round(term, 3))
                offset = offset + views[name].weight * term
        return Calibration(round(offset.item(), 3), others, views)


class Fit:
    """stretches: each with its weight in the loss. terms: by `modality.kind`, those to weigh beside the distances."""

    def __init__(self, stretches, terms):
        rows, places, shares, owners, leniencies, label_stretches, truths = (
            defaultdict(list), defaultdict(list), [], [], [], [], [],
        )  # fmt: skip
        for number, (stretch, _) in enumerate(stretches):
            truths.append(-1)
            for name, judgements in stretch.judged.items():
                if name == stretch.truth:
                    truths[-1] = len(label_stretches)
                for _, kind, leniency, modalities in judgements:
                    shares.append([0.0] * 3)
                    for at, (modality, share, own) in enumerate(modalities):
                        rows[f"{modality}.{kind}"].append(own)
                        places[f"{modality}.{kind}"].append((len(owners), at))
                        shares[-1][at] = share
                    owners.append(len(label_stretches))
                    leniencies.append(leniency)
                label_stretches.append(number)
        self.regressions = {key: Regression(terms[key], own) for key, own in rows.items()}
        self._places = {key: tuple(torch.tensor(own).T) for key, own in places.items()}
        self._shares, self._leniencies = torch.tensor(shares), torch.tensor(leniencies)
        self._owners, self._label_stretches, self._truths = map(torch.tensor, (owners, label_stretches, truths))
        self._costs = torch.tensor([cost for _, cost in stretches])

    def run(self):
        parameters = [parameter for each in self.regressions.values() for parameter in each.parameters()]
        optimiser = torch.optim.Adam(parameters, LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
        for _ in range(STEPS):
            optimiser.zero_grad()
            self._loss().backward()
            optimiser.step()
            schedule.step()
        return self

    def calibrations(self, log_odds):
        return {key: self.regressions[key].calibration(log_odds) for key in sorted(self.regressions)}

    def log_odds(self):
        """Of each gesture in each stretch, by its best judgement. The modalities are fused as in the matcher."""
        logarithms, slopes = torch.zeros_like(self._shares), torch.zeros_like(self._shares)
        for key, regression in self.regressions.items():
            logarithms[self._places[key]], slopes[self._places[key]] = regression(), regression.slope.exp().float()
        scores, weights = logarithms.exp() / self._leniencies[:, None], self._shares.sum(dim=1)
        scores = torch.cat([scores[:, :1], scores[:, 1:].clamp(max=FUSION.worst_score)], dim=1)
        log_odds = -slopes[:, 0] * ((scores * self._shares).sum(dim=1) / weights).log()
        best = torch.zeros(len(self._label_stretches))
        return best.scatter_reduce(0, self._owners, log_odds, "amax", include_self=False)

    def _loss(self):
        odds = self.log_odds().clamp(max=40).exp()
        total = torch.ones(len(self._truths)).index_add(0, self._label_stretches, odds)
        right = torch.where(self._truths < 0, 1, odds[self._truths]) / total
        # A false event is never hopeless: the threshold has to rise above it.
        surprise = -(right + HOPELESS * torch.where(self._truths < 0, 0.03, 1)).log()
        return self._costs @ surprise + DECAY * sum((each.free**2).sum() for each in self.regressions.values())
