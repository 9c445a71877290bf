package cli_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// flood is an operator that logs 60 MB, and then writes as fast as it can.
func flood() {
	for range 10_000 {
		fmt.Println(strings.Repeat("noise ", 1000))
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	config.QPS = -1
	maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(os.Getenv("NAMESPACE"))
	for writer := range 4 {
		go func() {
			note := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("note-", writer)}}
			_, _ = maps.Create(context.Background(), note, metav1.CreateOptions{})
			for turn := 0; ; turn++ {
				note.Data = map[string]string{"turn": strconv.Itoa(turn)}
				_, _ = maps.Update(context.Background(), note, metav1.UpdateOptions{})
			}
		}()
	}
	select {}
}
