module example.com/teashop

go 1.22
