"""The tables of the search indexes, which store numbers and no text, and of the outcomes that have been counted.

An entity is indexed in parts: its text, the passages of a long text, and each source task. A shelf is a partition of
the index: see `store.search.scope.shelf_of`.
"""

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
)

from kubelore.store.tables.columns import Name, Seq
from kubelore.store.tables.core import entities, metadata

TEXT_PART = 0
MOST_PASSAGES = 64
"""A long text's passages are the parts 1 to this, and have only vectors. Any other is the hash of a source task."""
MOST_TASKS = 16

# Vectors are compared only within a space. It is `complete` while every part in its namespace has a vector in it.
spaces = Table(
    "spaces",
    metadata,
    Column("id", Seq, primary_key=True),
    Column("namespace", Name, nullable=False),
    Column("embedder", Name, nullable=False),
    Column("dimension", Integer, nullable=False),
    # The version of the embedder's weights. Null where release 0.1.0 made the space, until a later one adopts it.
    Column("weights", Name),
    Column("complete", Boolean, nullable=False),
    Index(None, "namespace", "embedder", "dimension", unique=True),
    sqlite_autoincrement=True,
)

# A row is never updated and its id never reused, so a copy in Milvus is either current or of a deleted row. `space` is
# not a foreign key, because every writer in a namespace would then lock the same `spaces` row.
vectors = Table(
    "vectors",
    metadata,
    Column("id", Seq, primary_key=True),
    Column("entity_seq", Seq, ForeignKey(entities.c.seq, ondelete="CASCADE"), nullable=False),
    Column("part", BigInteger, nullable=False),
    Column("space", BigInteger, nullable=False),
    Column("shelf", BigInteger, nullable=False),
    Column("embedding", LargeBinary().with_variant(VECTOR(), "postgresql"), nullable=False),
    Index(None, "entity_seq", "part", "space", unique=True),
    Index(None, "space", "shelf"),
    sqlite_autoincrement=True,
)

# `term` is a hash of the namespace, the shelf and one word.
postings = Table(
    "postings",
    metadata,
    Column("term", BigInteger, nullable=False),
    Column("entity_seq", Seq, ForeignKey(entities.c.seq, ondelete="CASCADE"), nullable=False),
    Column("part", BigInteger, nullable=False),
    Column("weight", REAL, nullable=False),
    # The `terms.VERSION` that split the text.
    Column("version", SmallInteger, nullable=False, server_default="1"),
    PrimaryKeyConstraint("term", "entity_seq", "part"),
    Index(None, "entity_seq", "part"),
    sqlite_with_rowid=False,
)

# The ids of vectors added or deleted and not yet sent to Milvus. Triggers fill it once Milvus is attached.
vector_outbox = Table(
    "vector_outbox",
    metadata,
    Column("seq", Seq, primary_key=True),
    Column("vector_id", BigInteger, nullable=False),
    Column("space", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

# The runs already counted for each lesson. `run` is the run's main number: see `runs`.
outcomes = Table(
    "outcomes",
    metadata,
    Column("entity_seq", Seq, ForeignKey(entities.c.seq, ondelete="CASCADE"), primary_key=True),
    Column("run", BigInteger, primary_key=True),
    # Null if 0.1.0 counted the run, or it was imported. Such an outcome cannot be corrected.
    Column("success", Boolean),
    sqlite_with_rowid=False,
)
