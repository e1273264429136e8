"""The parts of reports/index.html: the study's outline, a line for each slice, the claims and the plot."""
