"""NG-MC: network-guided matrix completion."""
