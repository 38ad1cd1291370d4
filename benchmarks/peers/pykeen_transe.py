"""Time PyKEEN's TransE, and save its vectors. Arguments: an npz file, epochs, and the npy file to write."""

import sys

import numpy as np
import torch
from measure import report, timed
from pykeen.losses import MarginRankingLoss
from pykeen.models import TransE
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory


def main(path: str, epochs: str, out: str) -> None:
    data = np.load(path)
    triples = CoreTriplesFactory(torch.from_numpy(data["train"]).long(), int(data["entities"]), int(data["relations"]))
    loss = MarginRankingLoss(float(data["margin"]))
    model = TransE(triples_factory=triples, embedding_dim=int(data["size"]), loss=loss, random_seed=0)
    optimizer = torch.optim.Adam(model.parameters(), 0.002, fused=True)
    loop = SLCWATrainingLoop(model=model, triples_factory=triples, optimizer=optimizer)
    _, seconds = timed(loop.train, triples, num_epochs=int(epochs), batch_size=4096, use_tqdm=False, pin_memory=False)
    tables = (*model.entity_representations, *model.relation_representations)
    np.save(out, torch.cat([table().detach() for table in tables]).numpy())
    report(seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
