"""The interface of `ai_edge_litert.interpreter`, over the engine that each layer supplies."""
