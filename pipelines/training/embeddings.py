"""Makes body_embedding.npz and hand_embedding.npz. It needs PyTorch, and takes 15 minutes on one core for each.

    python -m gestured.pipelines.training.embeddings body
    python -m gestured.pipelines.training.embeddings hand FOLDER_OF_TRACKS

All movements are generated. The shipped hand weights also take hand shapes from the 450 tracks of German signs in
Tachionstrahl's SignLanguageRecognition (Apache-2.0).
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from gestured.models.weights.embeddings import weights_path
from gestured.models.weights.train_autoencoders import recorded_hands
from gestured.models.weights.train_embeddings import trained
from gestured.pipelines.hands.hand_model import HandModel
from gestured.pipelines.skeleton.body_model import BodyModel
from gestured.pipelines.training.batches import MovementGenerator, batch
from gestured.pipelines.training.bodies import BodyGenerator
from gestured.pipelines.training.hands import HandGenerator

STEPS = 4000


def main(name: str, *folder: str) -> None:
    generator: MovementGenerator = BodyGenerator() if name == "body" else HandGenerator(recorded_hands(Path(*folder)))
    embedder = (BodyModel if name == "body" else HandModel).embedder
    weights = trained(partial(batch, generator, embedder, np.random.default_rng(0)), STEPS)
    np.savez(
        weights_path(name), allow_pickle=False, **{key: array.astype(np.float16) for key, array in weights.items()}
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
