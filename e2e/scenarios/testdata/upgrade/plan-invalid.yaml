# For kubectl stackset plan, whose document then has a problem.
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: invalid}
spec: {noSuchField: true}
