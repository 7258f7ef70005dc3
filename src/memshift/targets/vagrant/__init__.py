"""The `vagrant` target: a lab whose nodes are the Vagrantfile's machines. They stay up afterwards."""

from memshift.targets.options import CommonOptions


class Options(CommonOptions):
    clocks = ("wall",)
