"""The collision library that Pinocchio was built with: Coal, or hpp-fcl, as it was called with
Pinocchio 2."""

import pinocchio

coal = getattr(pinocchio, "coal", None) or pinocchio.hppfcl
