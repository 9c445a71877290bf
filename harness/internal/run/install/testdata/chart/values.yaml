version: "1"
extra: {enabled: true}
