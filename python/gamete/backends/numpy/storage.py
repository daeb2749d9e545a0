"""Between stored words, their genes, and the rows that callers see."""

import numpy as np

from gamete.backends.layout import Layout

_GENE_TYPES = {"symbols": np.uint16, "numbers": np.float64, "permutation": np.uint32}


def genes_of(layout: Layout, genomes: np.ndarray) -> np.ndarray:
    """A view of stored words with a gene per column. Bits stay packed."""
    if layout.family == "bits":
        return genomes
    return genomes.view(_GENE_TYPES.get(layout.family, layout.row_type))[..., : layout.genes]


def pack(layout: Layout, rows: np.ndarray) -> np.ndarray:
    genomes = np.zeros((len(rows), layout.words), np.uint64)
    if layout.family == "bits":
        packed = np.packbits(rows, axis=1, bitorder="little")
        genomes.view(np.uint8)[:, : packed.shape[1]] = packed
    else:
        genes_of(layout, genomes)[:] = rows
    return genomes


def unpack_bits(words: np.ndarray, count: int) -> np.ndarray:
    bits = np.unpackbits(words.view(np.uint8), axis=-1, count=count, bitorder="little")
    return bits.view(np.bool_)


def unpack(layout: Layout, genomes: np.ndarray) -> np.ndarray:
    if layout.family == "bits":
        return unpack_bits(genomes, layout.genes)
    return genes_of(layout, genomes).astype(layout.row_type)


def symbols_of(layout: Layout, genomes: np.ndarray) -> np.ndarray:
    """Bits or symbols, as integers."""
    if layout.family == "bits":
        return unpack_bits(np.ascontiguousarray(genomes), layout.genes).astype(np.int64)
    return genes_of(layout, genomes).astype(np.int64)
