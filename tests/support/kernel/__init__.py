"""Oracles, input generators and the fuzzer for core/kernel."""
