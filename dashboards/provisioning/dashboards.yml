apiVersion: 1
providers:
  - name: parsewatch
    folder: parsewatch
    type: file
    options:
      path: /etc/parsewatch/dashboards
