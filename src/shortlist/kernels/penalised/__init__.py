"""Paths of penalised fits, solved to their optimality conditions."""
