"""Documents in, plain text with its blocks and pages out."""

from stages.documents.document import Block, Document
from stages.documents.loading import read_document, read_documents

__all__ = ["Block", "Document", "read_document", "read_documents"]
