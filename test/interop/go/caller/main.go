// Calls a node with the official SDK's client, and prints what it saw.
// Arguments: the node's URL, a key, a binding, and a URL for push notifications.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log"
	"os"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) string {
	for name, known := range map[string]error{
		"TaskNotFoundError":            a2a.ErrTaskNotFound,
		"TaskNotCancelableError":       a2a.ErrTaskNotCancelable,
		"UnsupportedOperationError":    a2a.ErrUnsupportedOperation,
		"ContentTypeNotSupportedError": a2a.ErrUnsupportedContentType,
	} {
		if errors.Is(err, known) {
			return name
		}
	}
	return err.Error()
}

// collect calls afterFirst once the first event has come.
func collect(events iter.Seq2[a2a.Event, error], afterFirst func()) (all []a2a.StreamResponse, _ error) {
	for event, err := range events {
		if err != nil {
			return nil, err
		}
		if all = append(all, a2a.StreamResponse{Event: event}); len(all) == 1 {
			afterFirst()
		}
	}
	return all, nil
}

func saying(task a2a.TaskID, parts ...*a2a.Part) *a2a.SendMessageRequest {
	message := a2a.NewMessage(a2a.MessageRoleUser, parts...)
	message.TaskID = task
	return &a2a.SendMessageRequest{Message: message}
}

func main() {
	url, key, binding, hook := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	ctx := a2aclient.AttachSessionID(context.Background(), "session")
	credentials := a2aclient.NewInMemoryCredentialsStore()
	credentials.Set("session", "bearer", a2aclient.AuthCredential(key))
	keys := a2acrypto.NewJWKSKeyResolver(nil, []string{url + "/.well-known/jwks.json"})
	resolver := agentcard.Resolver{Verifier: a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: keys})}
	client := must(a2aclient.NewFromCard(ctx, must(resolver.Resolve(ctx, url)),
		a2aclient.WithConfig(a2aclient.Config{PreferredTransports: []a2a.TransportProtocol{a2a.TransportProtocol(binding)}}),
		a2aclient.WithCallInterceptors(&a2aclient.AuthInterceptor{Service: credentials}),
	))
	send := func(request *a2a.SendMessageRequest) *a2a.Task {
		return must(client.SendMessage(ctx, request)).(*a2a.Task)
	}
	stream := func(request *a2a.SendMessageRequest) ([]a2a.StreamResponse, error) {
		return collect(client.SendStreamingMessage(ctx, request), func() {})
	}
	text := a2a.NewTextPart

	file := a2a.NewRawPart([]byte("甲"))
	file.Filename = "a.txt"
	seen := map[string]any{
		"sent":     send(saying("", a2a.NewDataPart(map[string]any{"n": 1}), file)),
		"drawn":    send(saying("", text("draw"))),
		"streamed": must(stream(saying("", text("你好")))),
		"slow":     must(stream(saying("", text("slow")))),
	}

	asked, one := send(saying("", text("ask"))).ID, 1
	must(client.CreateTaskPushConfig(ctx, &a2a.PushConfig{TaskID: asked, ID: "p", URL: hook}))
	must(client.GetTaskPushConfig(ctx, &a2a.GetTaskPushConfigRequest{TaskID: asked, ID: "p"}))
	seen["pushes"] = len(must(client.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: asked})))
	answer := func() { send(saying(asked, text("上海"))) }
	seen["followed"] = must(collect(client.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: asked}), answer))
	seen["got"] = must(client.GetTask(ctx, &a2a.GetTaskRequest{ID: asked, HistoryLength: &one}))

	leaving := saying("", text("ask"))
	leaving.Message.ContextID = "left"
	left := send(leaving).ID
	check(client.DeleteTaskPushConfig(ctx, &a2a.DeleteTaskPushConfigRequest{TaskID: left, ID: "p"}))
	must(client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: left}))
	wanted := a2a.ListTasksRequest{ContextID: "left", Status: a2a.TaskStateCanceled, IncludeArtifacts: true}
	seen["listed"] = must(client.ListTasks(ctx, &wanted))
	file.MediaType = "application/x-unheard-of"
	seen["errors"] = []string{
		errorOf(client.GetTask(ctx, &a2a.GetTaskRequest{ID: "none"})),
		errorOf(client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: left})),
		errorOf(stream(saying(left, text("more")))),
		errorOf(client.SendMessage(ctx, saying("", file))),
	}
	check(json.NewEncoder(os.Stdout).Encode(seen))
}
