"""Engines that are programs: any that speaks JSON lines, and chess engines that speak UCI."""
