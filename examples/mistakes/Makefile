NAME = world

greet: ## Say hello
	@echo hello, $(NAME)

deploy: ## Send it out
	@echo this would deploy
