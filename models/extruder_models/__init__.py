"""The science: pressure network, materials, flow, tube, and the files that hold them."""
