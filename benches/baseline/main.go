// Command baseline decodes reports with encoding/json and stops: the least that a viewer written in Go must do.
package main

import (
	"encoding/json"
	"log"
	"os"
)

type report struct {
	Metadata struct {
		Files []string
		All   [][]int
	}
	Counts []struct {
		Name         string
		Coverprofile [][]int
	}
	AllCounts []int
}

func main() {
	reports := make([]report, len(os.Args)-1)
	for i, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &reports[i])
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
